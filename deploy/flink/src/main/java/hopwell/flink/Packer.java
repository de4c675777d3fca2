package hopwell.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** Fills records with windows. */
final class Packer {
    static final int MOST_CLICKS = 10_000;
    /** Half of what a broker takes by default. The largest window has under 200 kB. */
    static final int MOST_BYTES = 512_000;
    /** Room for what surrounds the windows. */
    private static final int FRAME_BYTES = 128;

    private Packer() {}

    static List<WindowRecord> pack(List<Window> windows, long now) {
        List<WindowRecord> records = new ArrayList<>();
        List<String> filling = new ArrayList<>();
        int clicks = 0;
        int bytes = FRAME_BYTES;
        for (Window window : windows) {
            String json = window.json();
            int size = json.getBytes(UTF_8).length + 1;
            if (clicks + window.clicks() > MOST_CLICKS || bytes + size > MOST_BYTES) {
                records.add(record(filling, now));
                filling.clear();
                clicks = 0;
                bytes = FRAME_BYTES;
            }
            filling.add(json);
            clicks += window.clicks();
            bytes += size;
        }
        if (!filling.isEmpty()) {
            records.add(record(filling, now));
        }
        return records;
    }

    /** The id can be random: a record that is made again replaces one that was aborted. */
    private static WindowRecord record(List<String> windows, long now) {
        String id = UUID.randomUUID().toString();
        String json = "{\"version\":1,\"id\":\"" + id + "\",\"made_at\":" + now
            + ",\"windows\":[" + String.join(",", windows) + "]}";
        return new WindowRecord(id, json.getBytes(UTF_8));
    }
}
