import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.InputStreamReader;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Kafka's own clients, for the tests. Takes one command a line, and ends each answer with an empty line. */
public class KafkaPeer {
  public static void main(String[] args) throws Exception {
    var in = new BufferedReader(new InputStreamReader(System.in));
    var out = new PrintWriter(new BufferedWriter(new OutputStreamWriter(System.out), 1 << 16));
    for (String line; (line = in.readLine()) != null; ) {
      String[] words = line.split(" ");
      if (words[0].equals("read")) read(words[1], words[2], out);
      else write(words[1], words[2], words[3], List.of(words).subList(4, words.length));
      out.println();
      out.flush();
    }
  }

  /** Prints every committed record. It waits for open transactions, so that nothing can hide behind one. */
  static void read(String brokers, String topic, PrintWriter out) {
    try (var committed = consumer(brokers, "read_committed"); var all = consumer(brokers, "read_uncommitted")) {
      var partitions = new ArrayList<TopicPartition>();
      for (var found : committed.partitionsFor(topic)) partitions.add(new TopicPartition(topic, found.partition()));
      var ends = all.endOffsets(partitions);
      committed.assign(partitions);
      committed.seekToBeginning(partitions);
      while (partitions.stream().anyMatch(partition -> committed.position(partition) < ends.get(partition))) {
        for (var record : committed.poll(Duration.ofMillis(20))) {
          out.print(record.partition() + " " + record.offset() + " " + record.timestamp());
          out.print(" " + text(record.key()) + " " + text(record.value()));
          for (var header : record.headers()) out.print(" " + header.key() + "=" + text(header.value()));
          out.println();
        }
      }
    }
  }

  /** Each record is KEY,VALUE in base64. The producer picks its partition. */
  static void write(String brokers, String topic, String codec, List<String> records) throws Exception {
    Map<String, Object> settings = Map.of(
        "bootstrap.servers", brokers, "compression.type", codec, "linger.ms", 1000, "batch.size", 1 << 19);
    try (var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
      var base64 = Base64.getDecoder();
      var sent = records.stream()
          .map(record -> record.split(","))
          .map(parts -> producer.send(new ProducerRecord<>(topic, base64.decode(parts[0]), base64.decode(parts[1]))))
          .toList();
      producer.flush();
      for (var result : sent) result.get();
    }
  }

  static KafkaConsumer<byte[], byte[]> consumer(String brokers, String isolation) {
    Map<String, Object> settings = Map.of(
        "bootstrap.servers", brokers, "isolation.level", isolation,
        "allow.auto.create.topics", false, "fetch.max.wait.ms", 20);
    return new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  static String text(byte[] bytes) {
    return bytes == null ? "-" : Base64.getEncoder().encodeToString(bytes);
  }
}
