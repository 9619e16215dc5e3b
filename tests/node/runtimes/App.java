import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URI;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLServerSocket;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;

/** Serves over mutual TLS as the manual advises, and calls with nothing but the default SSLContext. */
public final class App {
    private static final int PORT = 8443;
    private static final int TIMEOUT_MILLIS = 30_000;
    private static final int PAUSE_MILLIS = 250;

    private App() {}

    public static void main(String[] urls) throws IOException, GeneralSecurityException {
        System.out.println("started");
        try (var listener = (SSLServerSocket) serverContext().getServerSocketFactory().createServerSocket(PORT)) {
            listener.setNeedClientAuth(true);
            for (String url : urls) {
                new Thread(() -> keepCalling(url)).start();
            }
            while (true) {
                var socket = (SSLSocket) listener.accept();
                new Thread(() -> answer(socket)).start();
            }
        }
    }

    private static SSLContext serverContext() throws IOException, GeneralSecurityException {
        char[] password = "changeit".toCharArray();
        var keys = KeyManagerFactory.getInstance("PKIX");
        keys.init(KeyStore.getInstance(new File(System.getenv("TLS_DIR"), "identity.p12"), password), password);
        var callers = TrustManagerFactory.getInstance("PKIX");
        callers.init(KeyStore.getInstance(new File(System.getenv("TRUST_DIR"), "callers.p12"), password));
        var context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), callers.getTrustManagers(), null);
        return context;
    }

    private static void answer(SSLSocket socket) {
        try (socket) {
            socket.setSoTimeout(TIMEOUT_MILLIS);
            var request = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
            String line;
            do {
                line = request.readLine();
            } while (line != null && !line.isEmpty());
            String caller = socket.getSession().getPeerPrincipal().getName();
            String reply = "HTTP/1.0 200 OK\r\nContent-Length: " + caller.length() + "\r\n\r\n" + caller;
            socket.getOutputStream().write(reply.getBytes(UTF_8));
        } catch (IOException error) {
            // A caller reports its own failure, and a readiness probe ends here too.
        }
    }

    private static void keepCalling(String url) {
        while (true) {
            try {
                System.out.println("ok " + url + " " + call(url));
            } catch (IOException error) {
                System.out.println("failed " + url + " " + error);
            }
            try {
                Thread.sleep(PAUSE_MILLIS);
            } catch (InterruptedException stop) {
                return;
            }
        }
    }

    private static String call(String url) throws IOException {
        var connection = (HttpsURLConnection) URI.create(url).toURL().openConnection();
        connection.setConnectTimeout(TIMEOUT_MILLIS);
        connection.setReadTimeout(TIMEOUT_MILLIS);
        connection.setRequestProperty("Connection", "close");
        // Java repeats a failed request in silence, unless its body is streamed.
        connection.setDoOutput(true);
        connection.setFixedLengthStreamingMode(0);
        connection.getOutputStream().close();
        try (var body = connection.getInputStream()) {
            return new String(body.readAllBytes(), UTF_8);
        }
    }
}
