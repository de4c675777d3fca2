package hopwell.flink;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;

final class Samples {
    static final long NOON = 1_798_804_800_000L;
    static final long MINUTE = 60_000;

    private Samples() {}

    static Click click(long at, String code, long visitor) {
        return new Click(0, 0, at, "\"code\":\"" + code + "\"", visitor);
    }

    static JsonNode json(WindowRecord record) {
        try {
            return new ObjectMapper().readTree(record.json());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static int clicks(WindowRecord record) {
        int clicks = 0;
        for (JsonNode window : json(record).get("windows")) {
            clicks += window.get("visitors").size() + window.get("bots").intValue();
        }
        return clicks;
    }
}
