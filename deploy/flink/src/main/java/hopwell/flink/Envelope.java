package hopwell.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;

/** A record that is sound in itself. Its events have yet to be checked. */
record Envelope(UUID id, List<Event> events) {
    private static final int MOST_EVENTS = 1_000;
    private static final ObjectMapper JSON = new ObjectMapper();

    /** The text is kept for a dead letter. */
    record Event(JsonNode json, CharSequence text) {}

    static Envelope open(byte[] value) throws Unreadable {
        try {
            // Decode first, because Jackson would accept UTF-16 and some invalid UTF-8.
            return open(UTF_8.newDecoder().decode(ByteBuffer.wrap(value)).toString());
        } catch (CharacterCodingException e) {
            throw new Unreadable("the record is not UTF-8");
        } catch (IOException e) {
            throw new Unreadable("the record is not JSON");
        }
    }

    private static Envelope open(String text) throws IOException, Unreadable {
        ObjectNode members = JSON.createObjectNode();
        List<Event> events = null;
        try (JsonParser parser = JSON.createParser(text)) {
            if (parser.nextToken() != JsonToken.START_OBJECT) {
                throw new Unreadable("the record is not an object");
            }
            while (parser.nextToken() == JsonToken.FIELD_NAME) {
                String name = parser.currentName();
                if (parser.nextToken() == JsonToken.START_ARRAY && name.equals("events")) {
                    events = events(parser, text);
                } else {
                    members.set(name, JSON.readTree(parser));
                }
            }
            if (parser.nextToken() != null) {
                throw new Unreadable("something follows the record");
            }
        }
        Fields fields = new Fields(members);
        if (fields.number("version", Integer.MAX_VALUE) != 1) {
            throw new Unreadable("version is not 1");
        }
        fields.time("made_at");
        if (events == null || fields.has("windows")) {
            throw new Unreadable("the record must have events, and no windows");
        }
        return new Envelope(fields.uuid("id"), events);
    }

    private static List<Event> events(JsonParser parser, String text)
        throws IOException, Unreadable {
        List<Event> events = new ArrayList<>();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
            if (events.size() == MOST_EVENTS) {
                throw new Unreadable("the record has over " + MOST_EVENTS + " events");
            }
            int start = (int) parser.currentTokenLocation().getCharOffset();
            JsonNode json = JSON.readTree(parser);
            int end = (int) parser.currentLocation().getCharOffset();
            events.add(new Event(json, CharBuffer.wrap(text, start, end)));
        }
        return events;
    }
}
