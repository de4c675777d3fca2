package hopwell.flink;

/** What came of one record on the topic. */
public record Reading(Batch batch, DeadLetter[] letters) {
    /** How far it moves event time: never past now, or one wrong clock would make all else late. */
    long time(long now) {
        long latest = 0;
        for (Click click : batch.clicks()) {
            latest = Math.max(latest, click.at());
        }
        return Math.min(latest, now);
    }
}
