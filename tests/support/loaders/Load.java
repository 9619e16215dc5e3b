import java.io.BufferedReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.Base64;
import java.util.HashSet;
import java.util.Set;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import javax.security.auth.x500.X500Principal;

/**
 * Asks the JDK whether it can use files of roots. Each line of the input is a PEM file in base64, and gets the answer
 * "ok" or what went wrong. It runs on Java 8 too.
 */
public final class Load {
    private Load() {}

    public static void main(String[] arguments) throws IOException {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.US_ASCII));
        for (String line = input.readLine(); line != null; line = input.readLine()) {
            try {
                use(Base64.getDecoder().decode(line));
                System.out.println("ok");
            } catch (IOException | GeneralSecurityException | RuntimeException failure) {
                System.out.println(failure.toString().replaceAll("[^ -~]", "?"));
            }
        }
    }

    /** A PKCS #12 store decodes each of its certificates with the same factory. */
    private static void use(byte[] file) throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        for (Object root : CertificateFactory.getInstance("X.509").generateCertificates(new ByteArrayInputStream(file))) {
            store.setCertificateEntry("root-" + store.size(), (X509Certificate) root);
        }
        TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        factory.init(store);
        X509TrustManager manager = (X509TrustManager) factory.getTrustManagers()[0];
        // A server sends these names when it asks for a certificate, and its caller decodes them.
        Set<X500Principal> names = new HashSet<>();
        for (X509Certificate root : manager.getAcceptedIssuers()) {
            names.add(new X500Principal(root.getSubjectX500Principal().getEncoded()));
        }
        manager.checkClientTrusted(new X509Certificate[] {(X509Certificate) store.getCertificate("root-0")}, "UNKNOWN");
    }
}
