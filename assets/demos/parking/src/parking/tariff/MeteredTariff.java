package parking.tariff;

import parking.time.Stay;
import parking.time.Window;

/** A price for each half hour begun while the meter runs. */
public record MeteredTariff(Window running, int centsPerUnit) implements Tariff {
    private static final int UNIT_MINUTES = 30;

    @Override
    public int price(Stay stay) {
        long units = (meteredMinutes(stay) + UNIT_MINUTES - 1) / UNIT_MINUTES;
        return Math.toIntExact(units * centsPerUnit);
    }

    private long meteredMinutes(Stay stay) {
        return stay.byDay().stream().mapToLong(running::overlap).sum();
    }
}
