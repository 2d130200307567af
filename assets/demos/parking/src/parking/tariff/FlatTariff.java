package parking.tariff;

import parking.time.Stay;

/** One price for each calendar day that a stay touches. */
public record FlatTariff(int centsPerDay) implements Tariff {
    @Override
    public int price(Stay stay) {
        return centsPerDay * stay.byDay().size();
    }
}
