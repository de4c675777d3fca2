package hopwell.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.Properties;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.sink.TransactionNamingStrategy;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.connector.kafka.source.enumerator.initializer.OffsetsInitializer;
import org.apache.kafka.clients.consumer.OffsetResetStrategy;

/** The job's three ends on Kafka. */
record Topics(Arguments arguments) {
    /** The most that a broker allows by default. It would refuse the connector's own hour. */
    private static final Duration TRANSACTION_TIMEOUT = Duration.ofMinutes(15);

    @SuppressWarnings("deprecation") // The connector takes nothing but OffsetResetStrategy.
    KafkaSource<Reading> events() {
        Duration discovery = arguments.interval().multipliedBy(3);
        return KafkaSource.<Reading>builder()
            .setProperty("partition.discovery.interval.ms", Long.toString(discovery.toMillis()))
            .setProperty("allow.auto.create.topics", "false")
            .setProperty("isolation.level", "read_committed")
            .setProperties(arguments.kafka())
            .setBootstrapServers(arguments.brokers())
            .setTopics(arguments.topic())
            .setGroupId(arguments.consumerGroup())
            .setStartingOffsets(OffsetsInitializer.committedOffsets(OffsetResetStrategy.EARLIEST))
            .setDeserializer(new RecordReader())
            .build();
    }

    KafkaSink<WindowRecord> windows() {
        return KafkaSink.<WindowRecord>builder()
            .setProperty("transaction.timeout.ms", Long.toString(TRANSACTION_TIMEOUT.toMillis()))
            .setKafkaProducerConfig(producer())
            .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
            .setTransactionalIdPrefix(arguments.name())
            // The default takes a new id for each checkpoint, which brokers remember for a week.
            .setTransactionNamingStrategy(TransactionNamingStrategy.POOLING)
            .setRecordSerializer(KafkaRecordSerializationSchema.<WindowRecord>builder()
                .setTopic(arguments.topic() + ".windows")
                .setKeySerializationSchema((WindowRecord record) -> record.id().getBytes(UTF_8))
                .setValueSerializationSchema(new WindowValue())
                .build())
            .build();
    }

    KafkaSink<DeadLetter> deadLetters() {
        return KafkaSink.<DeadLetter>builder()
            .setKafkaProducerConfig(producer())
            .setDeliveryGuarantee(DeliveryGuarantee.AT_LEAST_ONCE)
            .setRecordSerializer(KafkaRecordSerializationSchema.<DeadLetter>builder()
                .setTopic(arguments.topic() + ".dead")
                .setValueSerializationSchema(new LetterValue())
                .setHeaderProvider(DeadLetter::headers)
                .build())
            .build();
    }

    private Properties producer() {
        Properties properties = new Properties();
        properties.setProperty("compression.type", "lz4");
        properties.putAll(arguments.kafka());
        properties.setProperty("bootstrap.servers", arguments.brokers());
        return properties;
    }

    // These are records because the connector cannot infer the type of a lambda.
    private record WindowValue() implements SerializationSchema<WindowRecord> {
        @Override
        public byte[] serialize(WindowRecord record) {
            return record.json();
        }
    }

    private record LetterValue() implements SerializationSchema<DeadLetter> {
        @Override
        public byte[] serialize(DeadLetter letter) {
            return letter.value();
        }
    }
}
