package hopwell.flink;

import static org.apache.flink.configuration.StateRecoveryOptions.SAVEPOINT_PATH;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CheckpointsTest {
    @TempDir
    private Path dir;

    private void write(String name, long second) throws IOException {
        Path file = dir.resolve(name);
        Files.createDirectories(file.getParent());
        Files.setLastModifiedTime(Files.createFile(file), FileTime.fromMillis(second * 1_000));
    }

    private String chosen(Configuration cluster) throws IOException {
        Arguments arguments = Arguments.parse("--brokers=a:1", "--checkpoints=" + dir.toUri());
        return Checkpoints.settings(arguments, cluster).get(SAVEPOINT_PATH);
    }

    @Test
    void theGroupsNewestCompleteOneIsResumedUnlessAnotherIsNamed() throws IOException {
        write("other-flink/a/chk-99/_metadata", 9);
        assertNull(chosen(new Configuration()));

        write("hopwell-flink/a/chk-50/_metadata", 1);
        write("hopwell-flink/b/chk-9/_metadata", 2);
        write("hopwell-flink/b/chk-10/_metadata", 2);
        write("hopwell-flink/b/chk-11/._metadata.inprogress", 3);
        assertTrue(chosen(new Configuration()).endsWith("b/chk-10"));
        assertNull(chosen(new Configuration().set(SAVEPOINT_PATH, "file:///savepoint")));
    }
}
