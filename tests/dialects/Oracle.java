import java.io.*;
import java.math.BigDecimal;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.text.*;
import java.util.*;
import java.util.regex.*;

/** Answers each line of input, a call with its arguments, as the JDK does. */
public class Oracle {
    public static void main(String[] none) throws IOException {
        Locale.setDefault(Locale.US);
        BufferedReader lines = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = lines.readLine()) != null; ) {
            String[] words = line.split(" ", -1);
            for (int i = 0; i < words.length; i++) words[i] = URLDecoder.decode(words[i], "UTF-8");
            try {
                Object answer = answer(words[0], words[1], words[2], words[3], words[4]);
                System.out.println(answer == null ? "?" : URLEncoder.encode("" + answer, "UTF-8"));
            } catch (ParseException | RuntimeException refusal) {
                System.out.println("!");
            }
        }
    }

    static Object answer(String call, String value, String form, String a, String b)
            throws ParseException {
        switch (call) {
            case "read_date": return dates(form, a, b).parse(value).getTime();
            case "print_date": return dates(form, a, b).format(new Date(Long.parseLong(value)));
            case "print_float": return numbers(form, a, b).format(Double.parseDouble(value));
            case "print_integer": return numbers(form, a, b).format(Long.parseLong(value));
            case "print_decimal": return numbers(form, a, b).format(new BigDecimal(value));
            case "read_float": return whole(value, numbers(form, a, b)).doubleValue();
            case "read_integer": return whole(value, numbers(form, a, b)).longValue();
            case "matches": return value.matches(form);
            case "find": return Pattern.compile(form).matcher(value).find();
            case "replace": return value.replaceAll(form, a);
            case "split": return Arrays.asList(value.split(form, Integer.parseInt(a)));
            default:
                Matcher found = Pattern.compile(form).matcher(value);
                return found.matches() ? found.group(found.groupCount()) : null;
        }
    }

    static DateFormat dates(String mask, String manner, String zone) {
        Locale locale = manner.contains("_") ? Locale.forLanguageTag(manner.replace('_', '-')) : Locale.US;
        DateFormat format = new SimpleDateFormat(mask, locale);
        GregorianCalendar calendar = new GregorianCalendar(TimeZone.getTimeZone(zone), locale);
        calendar.setGregorianChange(new Date(Long.MIN_VALUE));
        calendar.setLenient(manner.equals("lenient"));
        format.setCalendar(calendar);
        return format;
    }

    static DecimalFormat numbers(String mask, String point, String group) {
        DecimalFormatSymbols symbols = new DecimalFormatSymbols();
        symbols.setDecimalSeparator(point.charAt(0));
        symbols.setGroupingSeparator(group.charAt(0));
        return new DecimalFormat(mask, symbols);
    }

    static Number whole(String text, DecimalFormat format) throws ParseException {
        ParsePosition position = new ParsePosition(0);
        Number number = format.parse(text, position);
        if (position.getIndex() < text.length()) throw new ParseException(text, 0);
        return number;
    }
}
