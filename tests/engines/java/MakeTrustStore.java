import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;

/** Usage: MakeTrustStore PEM_BUNDLE STORE. */
class MakeTrustStore {
  public static void main(String[] args) throws Exception {
    var store = KeyStore.getInstance("JKS");
    store.load(null, null);
    try (var in = Files.newInputStream(Path.of(args[0]));
        var out = Files.newOutputStream(Path.of(args[1]))) {
      for (var certificate : CertificateFactory.getInstance("X.509").generateCertificates(in)) {
        store.setCertificateEntry("ca-" + store.size(), certificate);
      }
      store.store(out, new char[0]);
    }
  }
}
