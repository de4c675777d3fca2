package hopwell.flink;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** The clicks of one minute that agree in all their fields. */
final class Window {
    private final Key key;
    private final StringJoiner visitors = new StringJoiner(",", "[", "]");
    private int bots;
    private int clicks;

    /** Comparable, since strangers choose the referrers and could make their hashes collide. */
    private record Key(long at, String fields) implements Comparable<Key> {
        @Override
        public int compareTo(Key other) {
            return at == other.at ? fields.compareTo(other.fields) : Long.compare(at, other.at);
        }
    }

    private Window(Key key) {
        this.key = key;
    }

    /** A window that is too large for one record is followed by another. */
    static List<Window> fold(List<Click> clicks) {
        List<Window> windows = new ArrayList<>();
        Map<Key, Window> open = new LinkedHashMap<>();
        for (Click click : clicks) {
            Key key = new Key(click.windowStart(), click.fields());
            Window window = open.computeIfAbsent(key, Window::new);
            window.add(click.visitor());
            if (window.clicks == Packer.MOST_CLICKS) {
                windows.add(open.remove(key));
            }
        }
        windows.addAll(open.values());
        return windows;
    }

    int clicks() {
        return clicks;
    }

    String json() {
        return "{\"at\":" + key.at() + "," + key.fields()
            + ",\"visitors\":" + visitors + ",\"bots\":" + bots + "}";
    }

    private void add(long visitor) {
        clicks++;
        if (visitor == Click.BOT) {
            bots++;
        } else {
            visitors.add(Long.toString(visitor));
        }
    }
}
