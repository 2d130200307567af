package parking.billing;

import parking.time.Stay;

public record Receipt(Stay stay, int cents) {
    public String text() {
        long minutes = stay.minutes();
        return String.format(
                "Parked %d h %02d min. Amount due: %d.%02d",
                minutes / 60, minutes % 60, cents / 100, cents % 100);
    }
}
