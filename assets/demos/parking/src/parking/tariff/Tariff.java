package parking.tariff;

import parking.time.Stay;

public interface Tariff {
    /** In cents. */
    int price(Stay stay);
}
