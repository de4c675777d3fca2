package hopwell.flink;

/** A rule of the schema is broken. The message becomes a dead letter's reason. */
final class Unreadable extends Exception {
    private static final long serialVersionUID = 1;

    Unreadable(String reason) {
        super(reason, null, false, false);
    }
}
