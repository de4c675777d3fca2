package hopwell.flink;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.streaming.api.operators.StreamFlatMap;
import org.apache.flink.streaming.util.KeyedOneInputStreamOperatorTestHarness;
import org.junit.jupiter.api.Test;

class DropRepeatsTest {
    private static Batch batch(long id, int... places) {
        var clicks = Arrays.stream(places).mapToObj(place -> new Click(place, 0, 0, "", 0));
        return new Batch(Tuple2.of(0L, id), clicks.toArray(Click[]::new));
    }

    @Test
    void anEventPassesOnceAndOldRecordsAreForgotten() throws Exception {
        var flink = new KeyedOneInputStreamOperatorTestHarness<>(
            new StreamFlatMap<>(new DropRepeats()), Batch::id, Types.TUPLE(Types.LONG, Types.LONG));
        flink.open();
        flink.setStateTtlProcessingTime(0);
        flink.processElement(batch(1, 0, 999), 0);
        flink.setStateTtlProcessingTime(Duration.ofDays(7).toMillis());
        flink.processElement(batch(2, 0), 0);
        flink.processElement(batch(1, 0, 5, 999), 0);
        var places = flink.extractOutputValues().stream().map(Click::place).toList();
        assertEquals(List.of(0, 999, 0, 5), places);

        flink.setStateTtlProcessingTime(Duration.ofDays(15).toMillis());
        // Each access cleans up a little of the expired state.
        for (int i = 0; i < 100; i++) {
            flink.processElement(batch(3, 0), 0);
        }
        assertEquals(1, flink.numKeyedStateEntries());
        flink.close();
    }
}
