package parking.time;

import java.time.Duration;
import java.time.LocalDateTime;
import java.time.LocalTime;

/** The same hours of every day. One that closes at 00:00 runs to the end of the day. */
public record Window(LocalTime opens, LocalTime closes) {
    public static final Window ALL_DAY = new Window(LocalTime.MIDNIGHT, LocalTime.MIDNIGHT);

    /** How many minutes of {@code day}, which does not cross midnight, lie inside. */
    public long overlap(Stay day) {
        LocalDateTime first = day.from().with(opens);
        LocalDateTime last = day.from().with(closes).plusDays(closes.isAfter(opens) ? 0 : 1);
        LocalDateTime start = day.from().isAfter(first) ? day.from() : first;
        LocalDateTime end = day.to().isBefore(last) ? day.to() : last;
        return Duration.between(start, end).toMinutes();
    }
}
