package parking.billing;

import java.time.LocalDateTime;
import parking.time.Stay;

/** What a driver takes at the barrier. */
public record Ticket(LocalDateTime issued) {
    public Stay until(LocalDateTime exit) {
        return new Stay(issued, exit);
    }
}
