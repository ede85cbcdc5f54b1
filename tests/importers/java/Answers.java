import java.io.File;
import java.math.*;
import java.net.URLEncoder;
import java.nio.charset.*;
import java.text.*;
import java.time.*;
import java.time.format.*;
import java.time.temporal.*;
import java.util.*;
import java.util.concurrent.TimeUnit;
import java.util.regex.*;

/** Prints a line for each case, with its answer in each row. The test fills in the capitals. */
@SuppressWarnings({"removal", "deprecation", "divzero"})
public class Answers {
    static class Row {
        /*FIELDS*/
    }

    interface Case {
        String apply(Row row1) throws Exception;
    }

    static List<Row> rows = new ArrayList<>();

    /*METHODS*/

    public static void main(String[] none) {
        Locale.setDefault(Locale.US);
        TimeZone.setDefault(TimeZone.getTimeZone("UTC"));
        /*CALLS*/
    }

    static void answer(Case code) {
        StringJoiner line = new StringJoiner("\t");
        for (Row row : rows) {
            try {
                line.add(code.apply(row));
            } catch (Exception thrown) {
                line.add("!");
            }
        }
        System.out.println(line);
    }

    static String shown(Object value) {
        if (value == null) return "null";
        if (value instanceof Date) return "Date " + ((Date) value).getTime();
        if (value instanceof BigDecimal) return "BigDecimal " + ((BigDecimal) value).toPlainString();
        String kind = value.getClass().getSimpleName();
        if (value instanceof Float || value instanceof Double)
            return kind + " " + Double.toHexString(((Number) value).doubleValue());
        if (value instanceof byte[]) return kind + " " + Base64.getEncoder().encodeToString((byte[]) value);
        if (!(value instanceof String[])) return kind + " " + encoded("" + value);
        StringBuilder items = new StringBuilder(kind + " ");
        for (String item : (String[]) value) items.append(encoded(item)).append(",");
        return items.toString();
    }

    static String encoded(String text) {
        return URLEncoder.encode(text, StandardCharsets.UTF_8);
    }
}
