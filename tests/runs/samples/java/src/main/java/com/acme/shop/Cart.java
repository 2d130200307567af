package com.acme.shop;

import java.util.ArrayList;
import java.util.List;

public class Cart {
    static final int LIMIT = Integer.getInteger("limit", 9);
    private final List<Integer> prices = new ArrayList<>();

    public Cart() {}

    public Cart(int price) {
        add(price);
    }

    void add(int price) {
        prices.add(price);
    }

    void add(String price) {
        add(Integer.parseInt(price));
    }

    @SuppressWarnings("unused")
    int total() {
        return prices.stream()
            .mapToInt(price -> price)
            .sum();
    }

    int refund() { return -total(); }

    static class Tax {
        static int on(int price) { return price / 5; }

        static boolean exempt() { return false; }
    }

    public static void main(String[] arguments) {
        System.out.println(Tax.on(new Cart(5).total()));
    }
}
