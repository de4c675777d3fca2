package hopwell.flink;

/** A record for the topic of windows. */
public record WindowRecord(String id, byte[] json) {}
