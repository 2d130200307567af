package parking;

import java.time.LocalTime;
import parking.tariff.DailyCap;
import parking.tariff.FlatTariff;
import parking.tariff.MeteredTariff;
import parking.tariff.Tariff;
import parking.time.Window;

/** The town's car parks, and what each charges. */
public enum Lot {
    MARKET(new MeteredTariff(new Window(LocalTime.of(8, 0), LocalTime.of(18, 0)), 60)),
    STATION(new DailyCap(new MeteredTariff(Window.ALL_DAY, 40), 1200)),
    BEACH(new FlatTariff(500));

    private final Tariff tariff;

    Lot(Tariff tariff) {
        this.tariff = tariff;
    }

    public Tariff tariff() {
        return tariff;
    }
}
