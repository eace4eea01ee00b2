import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.apache.pulsar.client.api.*;

/**
 * A client for the specs, run from its source: PulsarTraffic URL FILE SECONDS. It sends 1, 2, 3... and prints "sent N"
 * for each that is acknowledged within SECONDS (0 is no limit), or else "refused N". Once FILE exists, it consumes the
 * topic from its start and prints "received N". With the property "try" it only sends one message to that topic. The
 * properties "ca" and "token" are for a cluster that has TLS and roles.
 */
public class PulsarTraffic {
  public static void main(String[] args) throws Exception {
    String once = System.getProperty("try"), token = System.getProperty("token");
    ClientBuilder builder = PulsarClient.builder().serviceUrl(args[0]).maxBackoffInterval(2, TimeUnit.SECONDS)
        .operationTimeout(once == null ? 300 : 8, TimeUnit.SECONDS)
        .tlsTrustCertsFilePath(System.getProperty("ca", "")).enableTlsHostnameVerification(true);
    PulsarClient client = (token == null ? builder : builder.authentication(AuthenticationFactory.token(token))).build();
    if (once != null) {
      try (client) {
        client.newProducer(Schema.STRING).topic(once).create().send("0");
      }
      return;
    }

    ConsumerBuilder<String> subscription = client.newConsumer(Schema.STRING).topic("orders").subscriptionName("all");
    subscription.subscribe().close();

    Producer<String> producer = client.newProducer(Schema.STRING).topic("orders")
        .enableBatching(false).sendTimeout(Integer.parseInt(args[2]), TimeUnit.SECONDS).create();
    for (int n = 1; !Files.exists(Path.of(args[1])); n++) {
      try {
        producer.send(Integer.toString(n));
        System.out.println("sent " + n);
      } catch (PulsarClientException e) {
        System.out.println("refused " + n);
      }
      Thread.sleep(100);
    }

    Consumer<String> consumer = subscription.subscribe();
    while (true) {
      System.out.println("received " + consumer.receive().getValue());
    }
  }
}
