package parking.time;

import java.time.Duration;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;

public record Stay(LocalDateTime from, LocalDateTime to) {
    public Stay {
        if (to.isBefore(from)) {
            throw new IllegalArgumentException("a stay cannot end before it begins");
        }
    }

    public long minutes() {
        return Duration.between(from, to).toMinutes();
    }

    /** The same time, cut at each midnight. */
    public List<Stay> byDay() {
        List<Stay> days = new ArrayList<>();
        LocalDateTime start = from;
        while (start.isBefore(to)) {
            LocalDateTime midnight = start.toLocalDate().plusDays(1).atStartOfDay();
            days.add(new Stay(start, midnight.isBefore(to) ? midnight : to));
            start = midnight;
        }
        return days;
    }
}
