import com.fasterxml.jackson.databind.JsonNode;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.RetryableValidationException;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.SortOrderParser;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.rest.requests.UpdateTableRequestParser;
import org.apache.iceberg.util.JsonUtil;

/**
 * Answers create and commit requests with Iceberg's Java library, one JSON line each way. A line
 * holds the "request" and, for a commit, the "table" as a load returns it.
 */
class Reference {
  public static void main(String[] args) throws Exception {
    var in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = in.readLine()) != null; ) {
      System.out.println(answer(JsonUtil.mapper().readTree(line)));
    }
  }

  static JsonNode answer(JsonNode question) throws Exception {
    // Outside the try: a table that the library cannot load is a failure, not a refusal.
    TableMetadata base = question.hasNonNull("table") ? load(question.get("table")) : null;
    var answer = JsonUtil.mapper().createObjectNode();
    try {
      JsonNode request = question.get("request");
      TableMetadata result = base == null ? create(request) : commit(base, request);
      String metadata = TableMetadataParser.toJson(result);
      return answer.put("status", 200).set("metadata", JsonUtil.mapper().readTree(metadata));
    } catch (CommitFailedException | RetryableValidationException conflict) {
      return answer.put("status", 409).put("error", conflict.toString());
    } catch (RuntimeException invalid) {
      return answer.put("status", 400).put("error", invalid.toString());
    }
  }

  static TableMetadata load(JsonNode table) {
    return TableMetadataParser.fromJson(
        table.get("metadata-location").asText(), table.get("metadata"));
  }

  static TableMetadata create(JsonNode request) {
    var schema = SchemaParser.fromJson(request.get("schema"));
    return TableMetadata.newTableMetadata(
        schema,
        PartitionSpecParser.fromJson(request.get("partition-spec")).bind(schema),
        SortOrderParser.fromJson(request.get("write-order")).bind(schema),
        request.get("location").asText(),
        JsonUtil.getStringMap("properties", request));
  }

  static TableMetadata commit(TableMetadata base, JsonNode json) {
    var request = UpdateTableRequestParser.fromJson(json);
    request.requirements().forEach(requirement -> requirement.validate(base));
    var builder = TableMetadata.buildFrom(base);
    request.updates().forEach(update -> update.applyTo(builder));
    return builder.build();
  }
}
