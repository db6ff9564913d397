public class Shop {
    static long churn(int n) {
        return n < 2 ? n : churn(n - 1) + churn(n - 2);
    }

    public static void main(String[] arguments) {
        if (churn(40) > 0)
            System.out.println(ProcessHandle.current().pid());
    }
}
