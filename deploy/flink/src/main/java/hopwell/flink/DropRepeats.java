package hopwell.flink;

import java.io.IOException;
import java.time.Duration;
import java.util.BitSet;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.functions.RichFlatMapFunction;
import org.apache.flink.api.common.state.StateTtlConfig;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.metrics.Counter;
import org.apache.flink.util.Collector;

/** Passes each event once. Keyed by the record's id, it keeps one bit for each place. */
final class DropRepeats extends RichFlatMapFunction<Batch, Click> {
    /** A record may come again for 7 days. */
    private static final Duration MEMORY = Duration.ofDays(8);
    private static final long serialVersionUID = 1;

    private transient ValueState<byte[]> places;
    private transient Counter repeats;

    @Override
    public void open(OpenContext context) {
        var descriptor = new ValueStateDescriptor<>("places", byte[].class);
        // State that expired during an outage can still recognise duplicates in the backlog.
        descriptor.enableTimeToLive(
            StateTtlConfig.newBuilder(MEMORY).returnExpiredIfNotCleanedUp().build());
        places = getRuntimeContext().getState(descriptor);
        repeats = getRuntimeContext().getMetricGroup().counter("repeatedEvents");
    }

    @Override
    public void flatMap(Batch batch, Collector<Click> out) throws IOException {
        byte[] stored = places.value();
        BitSet seen = stored == null ? new BitSet() : BitSet.valueOf(stored);
        for (Click click : batch.clicks()) {
            if (seen.get(click.place())) {
                repeats.inc();
            } else {
                seen.set(click.place());
                out.collect(click);
            }
        }
        places.update(seen.toByteArray());
    }
}
