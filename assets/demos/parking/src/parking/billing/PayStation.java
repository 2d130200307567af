package parking.billing;

import java.time.LocalDateTime;
import parking.Lot;
import parking.time.Stay;

public final class PayStation {
    /** Long enough to find that the car park is full, and leave. */
    private static final int GRACE_MINUTES = 10;

    private final Lot lot;

    public PayStation(Lot lot) {
        this.lot = lot;
    }

    public Receipt checkOut(Ticket ticket, LocalDateTime now) {
        Stay stay = ticket.until(now);
        return new Receipt(stay, amountDue(stay));
    }

    private int amountDue(Stay stay) {
        return stay.minutes() <= GRACE_MINUTES ? 0 : lot.tariff().price(stay);
    }
}
