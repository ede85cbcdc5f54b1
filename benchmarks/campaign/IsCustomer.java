import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.functions.ScalarFunction;

/** Whether the CRM file has an IMSI, given as the network codes it. */
public class IsCustomer extends ScalarFunction {
    private transient Set<String> known;

    @Override
    public void open(FunctionContext context) throws IOException {
        known = new HashSet<>();
        try (var lines = Files.lines(Path.of(context.getJobParameter("crm", null)))) {
            lines.skip(1).forEach(line -> known.add(swapped(line.split(",")[0])));
        }
    }

    public boolean eval(String coded) {
        return known.contains(coded);
    }

    private static String swapped(String imsi) {
        char[] digits = new char[imsi.length()];
        for (int place = 0; place < digits.length; place++) {
            digits[place] = imsi.charAt(place ^ 1);
        }
        return new String(digits);
    }
}
