package app;

/** Only calls, with no framework, on any JDK from 8 on. */
public final class Bare {
    private Bare() {}

    public static void main(String[] arguments) throws InterruptedException {
        String release = System.getProperty("java.specification.version");
        System.out.println("Java " + release + " has the options of the " + System.getProperty("origin"));
        Calls.start(Calls::withTheJdk);
        Thread.currentThread().join();
    }
}
