package parking;

import java.time.LocalDateTime;
import parking.billing.PayStation;
import parking.billing.Ticket;

/** Prints the receipt for one stay: {@code Main LOT ENTRY EXIT}. */
public final class Main {
    public static void main(String[] arguments) {
        PayStation station = new PayStation(Lot.valueOf(arguments[0]));
        Ticket ticket = new Ticket(LocalDateTime.parse(arguments[1]));
        System.out.println(station.checkOut(ticket, LocalDateTime.parse(arguments[2])).text());
    }
}
