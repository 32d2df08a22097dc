trailspan_library(engines/api ts::common_home)

trailspan_library(engines/postgres ts::engines_api Boost::json PkgConfig::libpq)
file(GLOB scripts CONFIGURE_DEPENDS postgres/*.sql)
trailspan_embed(engines_postgres_library ${scripts})

trailspan_library(engines/sqlite ts::common_net ts::engines_api)

trailspan_library(engines/mysql
  ts::engines_api Boost::json PkgConfig::libmariadb PkgConfig::zstd ZLIB::ZLIB)

trailspan_library(engines/kafka ts::engines_api Boost::json PkgConfig::rdkafka)

trailspan_library(engines
  ts::engines_kafka ts::engines_mysql ts::engines_postgres ts::engines_sqlite)
