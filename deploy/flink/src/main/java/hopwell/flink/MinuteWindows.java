package hopwell.flink;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.state.ListState;
import org.apache.flink.api.common.state.ListStateDescriptor;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.streaming.api.TimeDomain;
import org.apache.flink.streaming.api.TimerService;
import org.apache.flink.streaming.api.functions.KeyedProcessFunction;
import org.apache.flink.util.Collector;

/**
 * One-minute tumbling windows by event time, for each shard. Clicks leave when the watermark passes
 * their minute, when one has waited too long, or when the shard is full. Late ones go along.
 *
 * <p>Flink's own windows fire one by one, so a thin spool of several days would make a record for
 * nearly each click. Here all the minutes that are due share their records.
 */
public final class MinuteWindows extends KeyedProcessFunction<Integer, Click, WindowRecord> {
    private static final long NEVER = Long.MAX_VALUE;
    private static final long serialVersionUID = 1;

    private final Duration patience;
    private transient ListState<Waiting> waiting;
    private transient ValueState<Summary> summary;

    /** The deadline is in processing time. */
    public record Waiting(Click click, long deadline) {}

    /** Of a shard's waiting clicks. Its two times are the shard's only timers. */
    public record Summary(int clicks, long firstEnd, long firstDeadline) {
        static final Summary EMPTY = new Summary(0, NEVER, NEVER);

        Summary with(Waiting next, long watermark) {
            long end = next.click().windowEnd();
            // A late click's timer would fire at the very next watermark, and gather nothing.
            long first = end > watermark ? Math.min(firstEnd, end) : firstEnd;
            return new Summary(clicks + 1, first, Math.min(firstDeadline, next.deadline()));
        }
    }

    MinuteWindows(Duration patience) {
        this.patience = patience;
    }

    @Override
    public void open(OpenContext context) {
        var runtime = getRuntimeContext();
        waiting = runtime.getListState(new ListStateDescriptor<>("waiting", Waiting.class));
        summary = runtime.getState(new ValueStateDescriptor<>("summary", Summary.class));
    }

    @Override
    public void processElement(Click click, Context context, Collector<WindowRecord> out)
        throws Exception {
        TimerService timers = context.timerService();
        Waiting next = new Waiting(click, timers.currentProcessingTime() + patience.toMillis());
        waiting.add(next);
        Summary before = current();
        if (before.clicks() + 1 < Packer.MOST_CLICKS) {
            replace(before, before.with(next, timers.currentWatermark()), timers);
        } else {
            release(NEVER, timers, out);
        }
    }

    @Override
    public void onTimer(long time, OnTimerContext context, Collector<WindowRecord> out)
        throws Exception {
        TimerService timers = context.timerService();
        boolean isDeadline = context.timeDomain() == TimeDomain.PROCESSING_TIME;
        release(isDeadline ? NEVER : Math.max(time, timers.currentWatermark()), timers, out);
    }

    /** Writes the windows that end by {@code until}, and keeps the rest. */
    private void release(long until, TimerService timers, Collector<WindowRecord> out)
        throws Exception {
        List<Click> due = new ArrayList<>();
        List<Waiting> kept = new ArrayList<>();
        Summary rest = Summary.EMPTY;
        for (Waiting each : waiting.get()) {
            if (each.click().windowEnd() <= until) {
                due.add(each.click());
            } else {
                kept.add(each);
                rest = rest.with(each, until);
            }
        }
        waiting.update(kept);
        replace(current(), rest, timers);
        Packer.pack(Window.fold(due), timers.currentProcessingTime()).forEach(out::collect);
    }

    private Summary current() throws IOException {
        Summary stored = summary.value();
        return stored == null ? Summary.EMPTY : stored;
    }

    private void replace(Summary before, Summary after, TimerService timers) throws IOException {
        if (after.firstEnd() != before.firstEnd()) {
            timers.deleteEventTimeTimer(before.firstEnd());
            if (after.firstEnd() != NEVER) {
                timers.registerEventTimeTimer(after.firstEnd());
            }
        }
        if (after.firstDeadline() != before.firstDeadline()) {
            timers.deleteProcessingTimeTimer(before.firstDeadline());
            if (after.firstDeadline() != NEVER) {
                timers.registerProcessingTimeTimer(after.firstDeadline());
            }
        }
        if (after.clicks() == 0) {
            summary.clear();
        } else {
            summary.update(after);
        }
    }
}
