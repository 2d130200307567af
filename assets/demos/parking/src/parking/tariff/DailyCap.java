package parking.tariff;

import parking.time.Stay;

/** Another tariff, with a limit on what one calendar day can cost. */
public record DailyCap(Tariff inner, int mostCents) implements Tariff {
    @Override
    public int price(Stay stay) {
        int cents = 0;
        for (Stay day : stay.byDay()) {
            cents += Math.min(inner.price(day), mostCents);
        }
        return cents;
    }
}
