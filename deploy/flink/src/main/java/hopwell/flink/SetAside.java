package hopwell.flink;

import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.metrics.Counter;
import org.apache.flink.streaming.api.functions.ProcessFunction;
import org.apache.flink.util.Collector;
import org.apache.flink.util.OutputTag;

/** Parts the dead letters from the clicks. */
final class SetAside extends ProcessFunction<Reading, Batch> {
    static final OutputTag<DeadLetter> LETTERS =
        new OutputTag<>("dead-letters", TypeInformation.of(DeadLetter.class));
    private static final long serialVersionUID = 1;

    private transient Counter letters;

    @Override
    public void open(OpenContext context) {
        letters = getRuntimeContext().getMetricGroup().counter("deadLetters");
    }

    @Override
    public void processElement(Reading reading, Context context, Collector<Batch> out) {
        for (DeadLetter letter : reading.letters()) {
            context.output(LETTERS, letter);
            letters.inc();
        }
        if (reading.batch().clicks().length > 0) {
            out.collect(reading.batch());
        }
    }
}
