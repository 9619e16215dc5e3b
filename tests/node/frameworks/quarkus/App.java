package app;

import io.quarkus.rest.client.reactive.Url;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import jakarta.enterprise.event.Observes;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.core.Response;
import org.eclipse.microprofile.rest.client.inject.RegisterRestClient;
import org.eclipse.microprofile.rest.client.inject.RestClient;

@Path("/")
public class App {
    /** Each call brings its own address. */
    @RegisterRestClient(baseUri = "https://localhost")
    public interface Callee {
        @GET
        String get(@Url String url);
    }

    @GET
    public Response answer() {
        return Response.ok("hello").header("Connection", "close").build();
    }

    void start(@Observes StartupEvent event, @RestClient Callee callee) {
        Calls.start(callee::get, Calls::withTheJdk);
    }

    void stop(@Observes ShutdownEvent event) {
        Calls.stop();
    }
}
