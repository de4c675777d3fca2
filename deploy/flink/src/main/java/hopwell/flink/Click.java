package hopwell.flink;

/**
 * An event, cut down to what a window needs. Checkpoints hold these, so it is a stored format.
 *
 * @param place its place in its record
 * @param fields the members that its window repeats, as JSON without the braces
 * @param visitor a pseudonym, or {@link #BOT}
 */
public record Click(int place, int shard, long at, String fields, long visitor) {
    static final long BOT = -1;
    private static final long MINUTE = 60_000;

    long windowStart() {
        return at - at % MINUTE;
    }

    /** The window's last millisecond. */
    long windowEnd() {
        return windowStart() + MINUTE - 1;
    }
}
