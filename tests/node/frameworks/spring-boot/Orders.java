package orders;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Writes one row for each request. */
@SpringBootApplication
@RestController
public class Orders {
    private final JdbcTemplate database;

    Orders(JdbcTemplate database) {
        this.database = database;
    }

    public static void main(String[] arguments) {
        SpringApplication.run(Orders.class, arguments);
    }

    @PostMapping("/orders/{id}")
    void order(@PathVariable("id") String id) {
        database.update("insert into orders values (?)", id);
    }
}
