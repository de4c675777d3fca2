package hopwell.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.connector.kafka.source.reader.deserializer.KafkaRecordDeserializationSchema;
import org.apache.flink.util.Collector;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Reads records in the source itself, so that each partition has a watermark of its own. */
final class RecordReader implements KafkaRecordDeserializationSchema<Reading> {
    private static final long serialVersionUID = 1;

    @Override
    public void deserialize(ConsumerRecord<byte[], byte[]> record, Collector<Reading> out) {
        String source = record.topic() + "/" + record.partition() + "/" + record.offset();
        out.collect(read(record.value() == null ? new byte[0] : record.value(), source));
    }

    @Override
    public TypeInformation<Reading> getProducedType() {
        return TypeInformation.of(Reading.class);
    }

    static Reading read(byte[] value, String source) {
        try {
            return read(Envelope.open(value), source);
        } catch (Unreadable e) {
            DeadLetter letter = DeadLetter.of(value, e.getMessage(), source);
            return reading(new UUID(0, 0), List.of(), List.of(letter));
        }
    }

    private static Reading read(Envelope envelope, String source) {
        List<Click> clicks = new ArrayList<>();
        List<DeadLetter> letters = new ArrayList<>();
        for (int place = 0; place < envelope.events().size(); place++) {
            Envelope.Event event = envelope.events().get(place);
            try {
                clicks.add(Events.read(event.json(), envelope.id(), place));
            } catch (Unreadable e) {
                byte[] value = event.text().toString().getBytes(UTF_8);
                letters.add(DeadLetter.of(value, e.getMessage(), source));
            }
        }
        return reading(envelope.id(), clicks, letters);
    }

    private static Reading reading(UUID id, List<Click> clicks, List<DeadLetter> letters) {
        var halves = Tuple2.of(id.getMostSignificantBits(), id.getLeastSignificantBits());
        Batch batch = new Batch(halves, clicks.toArray(Click[]::new));
        return new Reading(batch, letters.toArray(DeadLetter[]::new));
    }
}
