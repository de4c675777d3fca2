package hopwell.flink;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.UUID;
import java.util.regex.Pattern;

/** A JSON object's members, read by the rules of docs/reference/click-events.md. */
record Fields(JsonNode object) {
    private static final int LONGEST_TEXT = 1_024;
    /** The last millisecond of 2099. */
    private static final long LATEST_TIME = 4_102_444_799_999L;
    /** {@link UUID#fromString} alone would take "1-2-3-4-5". */
    private static final Pattern UUID_FORM =
        Pattern.compile("\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");

    boolean has(String name) {
        return object.hasNonNull(name);
    }

    long number(String name, long most) throws Unreadable {
        JsonNode value = required(name);
        boolean isWhole = value.isIntegralNumber() && value.canConvertToLong();
        if (!isWhole || value.longValue() < 0 || value.longValue() > most) {
            throw new Unreadable(name + " is not a whole number from 0 to " + most);
        }
        return value.longValue();
    }

    long time(String name) throws Unreadable {
        return number(name, LATEST_TIME);
    }

    String text(String name) throws Unreadable {
        String text = required(name).textValue();
        if (text == null) {
            throw new Unreadable(name + " is not text");
        }
        byte[] bytes = text.getBytes(UTF_8);
        if (bytes.length > LONGEST_TEXT) {
            throw new Unreadable(name + " has over " + LONGEST_TEXT + " bytes");
        }
        if (text.indexOf(0) >= 0) {
            throw new Unreadable(name + " has a NUL");
        }
        // An escape can spell half a surrogate pair, which UTF-8 cannot.
        if (!new String(bytes, UTF_8).equals(text)) {
            throw new Unreadable(name + " is not Unicode");
        }
        return text;
    }

    UUID uuid(String name) throws Unreadable {
        String text = required(name).textValue();
        if (text == null || !UUID_FORM.matcher(text).matches()) {
            throw new Unreadable(name + " is not a UUID");
        }
        return UUID.fromString(text);
    }

    private JsonNode required(String name) throws Unreadable {
        if (!has(name)) {
            throw new Unreadable(name + " is missing");
        }
        return object.get(name);
    }
}
