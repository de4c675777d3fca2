package hopwell.flink;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.Arrays;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RecordReaderTest {
    private static final String ID = "0194206e-8a00-7c31-9d5e-3f2a6b1c8e47";
    private static final String LINK = "01941f29-7c00-7a10-8b2c-5d4e3f6a7b8c";

    /** Of a member that comes twice the last counts, so {@code more} can replace one. */
    private static String event(int place, String more) {
        return "{'id':'%s/%d','at':61000,'link_id':'%s','code':'menu'%s}"
            .formatted(ID, place, LINK, more).replace('\'', '"');
    }

    private static String record(String... events) {
        return "{\"version\":1,\"id\":\"%s\",\"made_at\":0,\"new\":[null],\"events\":[%s]}"
            .formatted(ID, String.join(", ", events));
    }

    private static String[] events(int count) {
        return IntStream.range(0, count).mapToObj(place -> event(place, "")).toArray(String[]::new);
    }

    private static Reading read(String record) {
        return RecordReader.read(record.getBytes(UTF_8), "t/0/7");
    }

    @Test
    void clicksThatAgreeHaveTheSameFields() {
        Click[] clicks = read(record(
            event(0, ",'visitor':4294967295,'os':'a\\tb','city':'Łódź'"),
            event(1, ",'city':'Łódź','os':'a\\u0009b','region':'unknown','domain':null,'new':{}")
        )).batch().clicks();
        String fields = "'link_id':'" + LINK + "','code':'menu','city':'Łódź','os':'a\\tb'";
        assertEquals(fields.replace('\'', '"'), clicks[0].fields());
        assertEquals(clicks[0].fields(), clicks[1].fields());
        assertEquals(4_294_967_295L, clicks[0].visitor());
        assertEquals(Click.BOT, clicks[1].visitor());
    }

    @Test
    void aBadEventIsSetAsideAndTheOthersCount() {
        Map.ofEntries(
            Map.entry("7", "the event is not an object"),
            Map.entry("null", "the event is not an object"),
            Map.entry("\"text\"", "the event is not an object"),
            Map.entry(event(1, ",'at':null"), "at is missing"),
            Map.entry(event(1, ",'at':4102444800000"),
                "at is not a whole number from 0 to 4102444799999"),
            Map.entry(event(1, ",'visitor':-1"),
                "visitor is not a whole number from 0 to 4294967295"),
            Map.entry(event(1, ",'visitor':1.5"),
                "visitor is not a whole number from 0 to 4294967295"),
            Map.entry(event(1, ",'owner_id':'1-2-3-4-5'"), "owner_id is not a UUID"),
            Map.entry(event(1, ",'code':''"), "code is empty"),
            Map.entry(event(1, ",'os':3"), "os is not text"),
            Map.entry(event(1, ",'os':'\\u0000'"), "os has a NUL"),
            Map.entry(event(1, ",'os':'\\ud800'"), "os is not Unicode"),
            Map.entry(event(1, ",'os':'" + "é".repeat(513) + "'"), "os has over 1024 bytes")
        ).forEach((event, reason) -> {
            // Long enough for the parser to refill its buffer.
            String first = event(0, ",'new':'" + "é".repeat(40_000) + "'");
            Reading reading = read(record(first, event, event(2, "")));
            assertEquals(2, reading.batch().clicks().length, event);
            assertEquals(reason, reading.letters()[0].reason());
            assertEquals(event, new String(reading.letters()[0].value(), UTF_8));
        });
    }

    @Test
    void aBadRecordIsSetAsideWhole() {
        String good = record(event(0, ""));
        Map.of(
            "", "the record is not an object",
            good.substring(0, good.length() - 2), "the record is not JSON",
            "{\"new\":" + "[".repeat(100_000), "the record is not JSON",
            good + "{}", "something follows the record",
            good.replace("menu", "menü"), "the record is not UTF-8",
            good.replace("\"version\":1", "\"version\":2"), "version is not 1",
            good.replace("made_at", "made"), "made_at is missing",
            good.replace("events", "windows"), "the record must have events, and no windows",
            record(events(1_001)), "the record has over 1000 events"
        ).forEach((record, reason) -> {
            Reading reading = RecordReader.read(record.getBytes(ISO_8859_1), "t/0/7");
            assertEquals(0, reading.batch().clicks().length, reason);
            assertEquals(reason, reading.letters()[0].reason());
            assertEquals(record, new String(reading.letters()[0].value(), ISO_8859_1));
        });
        assertEquals(512_000, read("x".repeat(600_000)).letters()[0].value().length);
    }

    @Test
    void oneLinkHasFourShards() {
        Click[] clicks = read(record(events(1_000))).batch().clicks();
        assertEquals(4, Arrays.stream(clicks).map(Click::shard).distinct().count());
    }

    @Test
    void eventTimeNeverPassesNow() {
        Reading reading = read(record(event(0, "")));
        assertEquals(61_000, reading.time(99_000));
        assertEquals(5_000, reading.time(5_000));
    }
}
