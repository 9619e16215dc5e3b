import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.security.cert.PKIXBuilderParameters;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.Date;
import javax.net.ssl.CertPathTrustManagerParameters;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/**
 * Asks the JDK's default trust manager whether it accepts servers' chains.
 *
 * <p>The arguments come in threes: a chain as PEM, a trust store as PKCS #12 or PEM, and a time in seconds since the
 * epoch. It prints a line for each: "ok", or the reason for the refusal.
 */
public final class Verify {
    /** What the JDK calls the key exchange of TLS 1.3. */
    private static final String KEY_EXCHANGE = "UNKNOWN";

    private Verify() {}

    public static void main(String[] arguments) {
        for (int first = 0; first < arguments.length; first += 3) {
            Instant time = Instant.ofEpochSecond(Long.parseLong(arguments[first + 2]));
            try {
                X509TrustManager manager = trustManager(Path.of(arguments[first + 1]), time);
                manager.checkServerTrusted(certificates(Path.of(arguments[first])), KEY_EXCHANGE);
                System.out.println("ok");
            } catch (GeneralSecurityException | IOException refusal) {
                System.out.println(refusal.toString().replace('\n', ' '));
            }
        }
    }

    /** The one that a default SSLContext has, but for the time. */
    private static X509TrustManager trustManager(Path roots, Instant time)
            throws GeneralSecurityException, IOException {
        var parameters = new PKIXBuilderParameters(trustStore(roots), null);
        parameters.setRevocationEnabled(false);
        parameters.setDate(Date.from(time));
        var factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        factory.init(new CertPathTrustManagerParameters(parameters));
        return (X509TrustManager) factory.getTrustManagers()[0];
    }

    private static KeyStore trustStore(Path file) throws GeneralSecurityException, IOException {
        if (file.toString().endsWith(".p12")) {
            return KeyStore.getInstance(file.toFile(), (char[]) null);
        }
        KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null, null);
        for (X509Certificate root : certificates(file)) {
            store.setCertificateEntry("root-" + store.size(), root);
        }
        return store;
    }

    private static X509Certificate[] certificates(Path file) throws GeneralSecurityException, IOException {
        try (InputStream pem = Files.newInputStream(file)) {
            return CertificateFactory.getInstance("X.509").generateCertificates(pem).toArray(new X509Certificate[0]);
        }
    }
}
