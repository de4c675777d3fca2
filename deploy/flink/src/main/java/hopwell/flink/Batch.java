package hopwell.flink;

import org.apache.flink.api.java.tuple.Tuple2;

/** The good events of one record, whose id is the two halves of a UUID. */
public record Batch(Tuple2<Long, Long> id, Click[] clicks) {}
