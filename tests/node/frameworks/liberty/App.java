package app;

import jakarta.servlet.ServletContextEvent;
import jakarta.servlet.ServletContextListener;
import jakarta.servlet.annotation.WebListener;
import jakarta.ws.rs.ApplicationPath;
import jakarta.ws.rs.GET;
import jakarta.ws.rs.Path;
import jakarta.ws.rs.client.Client;
import jakarta.ws.rs.client.ClientBuilder;
import jakarta.ws.rs.core.Application;
import jakarta.ws.rs.core.Response;

@ApplicationPath("/")
public class App extends Application {
    @Path("/")
    public static class Answer {
        @GET
        public Response get() {
            return Response.ok("hello").header("Connection", "close").build();
        }
    }

    @WebListener
    public static class Caller implements ServletContextListener {
        @Override
        public void contextInitialized(ServletContextEvent event) {
            Calls.start(Caller::withJaxRs, Calls::withTheJdk);
        }

        @Override
        public void contextDestroyed(ServletContextEvent event) {
            Calls.stop();
        }

        private static String withJaxRs(String url) {
            try (Client client = ClientBuilder.newClient()) {
                return client.target(url).request().get(String.class);
            }
        }
    }
}
