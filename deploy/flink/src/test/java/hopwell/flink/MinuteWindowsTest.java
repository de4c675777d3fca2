package hopwell.flink;

import static hopwell.flink.Samples.MINUTE;
import static hopwell.flink.Samples.NOON;
import static hopwell.flink.Samples.click;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.time.Duration;
import java.util.List;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.streaming.api.operators.KeyedProcessOperator;
import org.apache.flink.streaming.util.KeyedOneInputStreamOperatorTestHarness;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class MinuteWindowsTest {
    private KeyedOneInputStreamOperatorTestHarness<Integer, Click, WindowRecord> flink;

    @BeforeEach
    void open() throws Exception {
        var operator = new KeyedProcessOperator<>(new MinuteWindows(Duration.ofSeconds(70)));
        flink = new KeyedOneInputStreamOperatorTestHarness<>(operator, Click::shard, Types.INT);
        flink.open();
        flink.setProcessingTime(NOON);
    }

    @AfterEach
    void nothingIsLeftBehind() throws Exception {
        assertEquals(0, flink.numKeyedStateEntries());
        assertEquals(0, flink.numEventTimeTimers());
        assertEquals(0, flink.numProcessingTimeTimers());
        flink.close();
    }

    private void send(long at) throws Exception {
        flink.processElement(click(at, "a", 7), at);
    }

    /** The number of clicks in each record so far. */
    private void assertWritten(Integer... clicks) {
        var records = flink.extractOutputValues();
        assertEquals(List.of(clicks), records.stream().map(Samples::clicks).toList());
    }

    @Test
    void theWatermarkClosesOnlyTheMinutesThatItHasPassed() throws Exception {
        send(NOON + MINUTE);
        send(NOON);
        send(NOON + MINUTE - 1);
        flink.processWatermark(NOON + MINUTE - 2);
        assertWritten();
        flink.processWatermark(NOON + MINUTE - 1);
        assertWritten(2);
        flink.processWatermark(NOON + 2 * MINUTE);
        assertWritten(2, 1);
    }

    @Test
    void aClickKeepsItsDeadlineWhenOthersLeave() throws Exception {
        send(NOON);
        flink.setProcessingTime(NOON + 10_000);
        send(NOON + 1_000_000 * MINUTE);
        flink.setProcessingTime(NOON + 65_000);
        flink.processWatermark(NOON + MINUTE);
        flink.setProcessingTime(NOON + 79_999);
        assertWritten(1);
        flink.setProcessingTime(NOON + 80_000);
        assertWritten(1, 1);
    }

    @Test
    void lateClicksOfManyMinutesShareARecord() throws Exception {
        for (int i = 1; i <= 500; i++) {
            flink.processWatermark(NOON + i);
            send(NOON - i * MINUTE);
        }
        flink.setProcessingTime(NOON + 70_000);
        assertWritten(500);
    }

    @Test
    void aFullShardDoesNotWait() throws Exception {
        for (int i = 0; i < 10_000; i++) {
            send(NOON);
        }
        assertWritten(10_000);
    }
}
