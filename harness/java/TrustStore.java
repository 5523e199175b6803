import java.io.ByteArrayInputStream;
import java.io.FileOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.HashSet;
import java.util.List;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;

/**
 * Writes a trust store of the authorities that this JVM trusts and those in a PEM file, which a JVM cannot use as it is.
 *
 * <p>Usage: java TrustStore.java PEM_FILE STORE PASSWORD
 */
final class TrustStore {
  public static void main(String[] arguments) throws Exception {
    var factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    factory.init((KeyStore) null);
    var trusted = ((X509TrustManager) factory.getTrustManagers()[0]).getAcceptedIssuers();
    var authorities = new HashSet<Certificate>(List.of(trusted));
    var parser = CertificateFactory.getInstance("X.509");
    for (var pem : Files.readString(Path.of(arguments[0])).split("(?=-----BEGIN)")) {
      try {
        authorities.add(parser.generateCertificate(new ByteArrayInputStream(pem.getBytes())));
      } catch (CertificateException unreadable) {
        // Java is stricter than OpenSSL, and one odd certificate in a system's store must not cost all the others.
      }
    }
    var store = KeyStore.getInstance("JKS");
    store.load(null, null);
    for (var authority : authorities) {
      store.setCertificateEntry("authority-" + store.size(), authority);
    }
    try (var file = new FileOutputStream(arguments[1])) {
      store.store(file, arguments[2].toCharArray());
    }
  }
}
