package hopwell.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;

/** An event or a record that could not be read. */
public record DeadLetter(byte[] value, String reason, String source) {
    static final int MOST_BYTES = 512_000;

    static DeadLetter of(byte[] value, String reason, String source) {
        byte[] cut = Arrays.copyOf(value, Math.min(value.length, MOST_BYTES));
        return new DeadLetter(cut, reason, source);
    }

    Headers headers() {
        return new RecordHeaders()
            .add("reason", reason.getBytes(UTF_8))
            .add("source", source.getBytes(UTF_8));
    }
}
