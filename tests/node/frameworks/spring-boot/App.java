package app;

import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.web.client.RestTemplateBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.reactive.function.client.WebClient;

@SpringBootApplication
@RestController
public class App {
    public static void main(String[] arguments) {
        SpringApplication.run(App.class, arguments);
    }

    /** With no connection kept open, every call needs a handshake. */
    @GetMapping("/")
    ResponseEntity<String> answer() {
        return ResponseEntity.ok().header("Connection", "close").body("hello");
    }

    @Bean
    @SuppressWarnings("removal") // Spring Boot 4 still has RestTemplate, but warns of it.
    ApplicationRunner start(
            RestClient.Builder restBuilder, RestTemplateBuilder templateBuilder, WebClient.Builder webBuilder) {
        RestClient rest = restBuilder.build();
        RestTemplate template = templateBuilder.build();
        WebClient web = webBuilder.build();
        return arguments -> Calls.start(
                url -> rest.get().uri(url).retrieve().body(String.class),
                url -> template.getForObject(url, String.class),
                url -> web.get().uri(url).retrieve().bodyToMono(String.class).block(),
                Calls::withTheJdk);
    }

    @EventListener(ContextClosedEvent.class)
    void stop() {
        Calls.stop();
    }
}
