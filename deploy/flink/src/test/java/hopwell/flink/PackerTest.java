package hopwell.flink;

import static hopwell.flink.Samples.MINUTE;
import static hopwell.flink.Samples.NOON;
import static hopwell.flink.Samples.click;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PackerTest {
    private static List<WindowRecord> pack(List<Click> clicks) {
        return Packer.pack(Window.fold(clicks), 5);
    }

    @Test
    void clicksFoldByMinuteAndFields() {
        WindowRecord record = pack(List.of(
            click(0, "a", 7), click(MINUTE - 1, "a", 7), click(1, "a", Click.BOT),
            click(MINUTE, "a", 8), click(2, "b", Click.BOT))).get(0);
        String expected = "{'version':1,'id':'" + record.id() + "','made_at':5,'windows':["
            + "{'at':0,'code':'a','visitors':[7,7],'bots':1},"
            + "{'at':60000,'code':'a','visitors':[8],'bots':0},"
            + "{'at':0,'code':'b','visitors':[],'bots':1}]}";
        assertEquals(expected.replace('\'', '"'), new String(record.json(), UTF_8));
    }

    @Test
    void aLargeWindowIsSplit() {
        List<WindowRecord> records = pack(Collections.nCopies(20_001, click(NOON, "a", 7)));
        assertEquals(List.of(10_000, 10_000, 1), records.stream().map(Samples::clicks).toList());
        assertEquals(3, records.stream().map(WindowRecord::id).distinct().count());
    }

    @Test
    void recordsAreFilledUpToTheirSize() {
        List<WindowRecord> records = pack(
            IntStream.range(0, 1_000).mapToObj(i -> click(NOON, "é".repeat(500) + i, i)).toList());
        assertEquals(3, records.size());
        assertEquals(1_000, records.stream().mapToInt(Samples::clicks).sum());
        assertTrue(records.stream().allMatch(record -> record.json().length <= 512_000));
    }
}
