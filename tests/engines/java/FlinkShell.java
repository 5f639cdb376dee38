import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.table.api.TableEnvironment;

/** Runs SQL on an embedded Flink. Reads statements as JSON strings and prints their rows. */
class FlinkShell {
  static final Map<String, String> SETTINGS =
      Map.of(
          "execution.runtime-mode", "batch",
          "parallelism.default", "1",
          "jobmanager.bind-host", "127.0.0.1",
          "taskmanager.bind-host", "127.0.0.1",
          "rest.bind-address", "127.0.0.1");

  public static void main(String[] args) throws Exception {
    var flink = TableEnvironment.create(Configuration.fromMap(SETTINGS));
    var json = new ObjectMapper();
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = in.readLine()) != null; ) {
      var result = flink.executeSql(json.readValue(line, String.class));
      result.await(2, TimeUnit.MINUTES);
      var rows = json.createArrayNode();
      for (var found = result.collect(); found.hasNext(); ) {
        var row = found.next();
        var values = rows.addArray();
        for (int i = 0; i < row.getArity(); i++) values.addPOJO(row.getField(i));
      }
      System.out.println(json.writeValueAsString(rows));
    }
  }
}
