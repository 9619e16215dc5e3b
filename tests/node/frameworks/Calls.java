package app;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** Calls each address in $URLS for ever, with the clients in turn, and prints a line for each call. */
public final class Calls {
    private static final int PAUSE_MILLIS = 1000;
    private static final ReadWriteLock UNDER_WAY = new ReentrantReadWriteLock(true);

    /** Gets a URL, and returns the body. */
    public interface Client {
        String get(String url) throws IOException;
    }

    private Calls() {}

    public static void start(Client... clients) {
        System.out.println("started");
        for (String url : System.getenv().getOrDefault("URLS", "").split(" ")) {
            if (!url.isEmpty()) {
                Thread thread = new Thread(() -> keepCalling(url, clients));
                thread.setDaemon(true);
                thread.start();
            }
        }
    }

    /** Stands for the libraries that know only the JVM's defaults, such as drivers and cloud SDKs. */
    public static String withTheJdk(String url) throws IOException {
        try (InputStream body = URI.create(url).toURL().openStream()) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            for (int next = body.read(); next >= 0; next = body.read()) {
                bytes.write(next);
            }
            return bytes.toString("UTF-8");
        }
    }

    /** Waits for the calls under way, and starts no more. A framework closes its clients when it stops. */
    public static void stop() {
        UNDER_WAY.writeLock().lock();
    }

    private static void keepCalling(String url, Client[] clients) {
        for (int turn = 0; ; turn = (turn + 1) % clients.length) {
            UNDER_WAY.readLock().lock();
            try {
                System.out.println("ok " + url + " " + clients[turn].get(url));
            } catch (IOException | RuntimeException error) {
                System.out.println("failed " + url + " client " + turn + ": " + error + ", from " + error.getCause());
            } finally {
                UNDER_WAY.readLock().unlock();
            }
            try {
                Thread.sleep(PAUSE_MILLIS);
            } catch (InterruptedException stop) {
                return;
            }
        }
    }
}
