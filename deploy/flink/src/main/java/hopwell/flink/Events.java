package hopwell.flink;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.UUID;

/** Reads one event. */
final class Events {
    /** Few, since each writes records of its own, and each record costs the worker a row. */
    private static final int SHARDS = 16;
    /** Several, so that a viral link does not land on one task. */
    private static final int SHARDS_OF_A_LINK = 4;
    private static final long LAST_VISITOR = 0xffff_ffffL;
    private static final List<String> BREAKDOWNS = List.of(
        "country", "region", "city", "referrer", "device", "browser", "os", "source", "variant",
        "utm_source", "utm_medium", "utm_campaign");

    private Events() {}

    /** As the worker does, it takes the event's id from its record and its place there. */
    static Click read(JsonNode json, UUID record, int place) throws Unreadable {
        if (!json.isObject()) {
            throw new Unreadable("the event is not an object");
        }
        Fields event = new Fields(json);
        UUID link = event.uuid("link_id");
        long visitor = event.has("visitor") ? event.number("visitor", LAST_VISITOR) : Click.BOT;
        int salt = Math.floorMod(record.hashCode() + place, SHARDS_OF_A_LINK);
        int shard = Math.floorMod(link.hashCode() + salt, SHARDS);
        return new Click(place, shard, event.time("at"), fields(event, link), visitor);
    }

    /** Always in one order and spelling, so that clicks which agree have equal text. */
    private static String fields(Fields event, UUID link) throws Unreadable {
        StringBuilder json = new StringBuilder(256).append("\"link_id\":\"" + link + '"');
        String code = event.text("code");
        if (code.isEmpty()) {
            throw new Unreadable("code is empty");
        }
        append(json, "code", code);
        if (event.has("domain")) {
            append(json, "domain", event.text("domain"));
        }
        if (event.has("owner_id")) {
            append(json, "owner_id", event.uuid("owner_id").toString());
        }
        for (String name : BREAKDOWNS) {
            String value = event.has(name) ? event.text(name) : "unknown";
            if (!value.equals("unknown")) {
                append(json, name, value);
            }
        }
        return json.toString();
    }

    private static void append(StringBuilder json, String name, String value) {
        json.append(",\"").append(name).append("\":\"");
        JsonStringEncoder.getInstance().quoteAsString(value, json);
        json.append('"');
    }
}
